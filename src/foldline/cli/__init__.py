"""The command line: one thin file a command. Heavy imports wait until a command runs."""
