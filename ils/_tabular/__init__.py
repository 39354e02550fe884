"""Tables: schema inference, encoding and decoding."""
