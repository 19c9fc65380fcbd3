"""The durable job service, without its HTTP API.

Each package imports only those below it:

    execution/   runs jobs on workers, and recovers the jobs of workers that have died
    schedules/   watches datasets and clocks, and starts a job when a mean is due
    jobs/        stores jobs and their attempts, and submits, cancels and deletes jobs
    db/          the tables, the queue and the state folder that all processes use
"""
