"""The HTTP service, and the server and protections that the workbench shares with it."""
