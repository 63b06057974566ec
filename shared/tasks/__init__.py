"""What can be predicted from gaze. A new task is one file here, and one line in `registry`."""
