"""The commands are in `local`, `remote` and `service`, and the modules here are shared by them.

A command imports heavy packages inside its functions, so that it starts quickly.
"""
