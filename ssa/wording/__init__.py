"""Every sentence about a result. Values come in, and nothing reads the text that goes out."""
