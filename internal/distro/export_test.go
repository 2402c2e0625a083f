package distro

// Count is the number of distributions that are known.
var Count = len(ofContainerd) + len(systems)
