"""`imgmean check`: what Caffe would make of a net, and whether a mean fits its dataset."""
