"""What a prediction is judged by, and the trials that it is judged on."""
