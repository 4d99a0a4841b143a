"""Where work runs: devices, worker processes, job lanes and torch.distributed."""
