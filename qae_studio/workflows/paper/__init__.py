"""`bench paper`: the experiments of Mehr et al., CVPR 2018, trained afresh. Start at command.py."""
