"""`imgmean check`: finds a Caffe net's data problems, and compares a mean with its dataset."""
