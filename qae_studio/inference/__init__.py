"""What a trained model answers: poses, common frames, codes, decodings and correspondences."""
