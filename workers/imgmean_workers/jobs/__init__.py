"""Jobs as they are requested, stored and shown. The code that runs them is in `execution`.

Start with `service.py` for what a client can do, and with `attempts.py` for a job's phases.
"""
