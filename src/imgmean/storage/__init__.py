"""Opens, lists and writes files. It is the only part that knows the service's roots."""
