"""What two models or rule files say differently, and which is better."""
