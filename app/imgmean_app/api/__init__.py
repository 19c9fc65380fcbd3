"""The HTTP API. Its routes check a request, and pass it to a service of `imgmean_workers`."""
