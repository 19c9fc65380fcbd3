"""Record layouts turn a record's bytes into pixels."""
