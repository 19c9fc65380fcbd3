"""What all processes of the service have in common: the database, the queue and the state folder.

The database is SQLite on one machine, and PostgreSQL on many.
"""
