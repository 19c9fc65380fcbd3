"""Times imgmean beside Caffe and the floor. docs/performance.md has the method and the figures."""
