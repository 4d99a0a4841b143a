"""One module for each kind of input: how it is read, posed, decoded, drawn and copied."""
