"""What the parsers of raw tool output share: lines, timestamps, warnings and the bulk path."""
