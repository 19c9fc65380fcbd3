"""The options, the errors, and the types that the stages pass on."""
