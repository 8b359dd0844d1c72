"""What a worker records: metrics, log lines, the prediction log and the drift window."""
