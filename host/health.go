package host

// LinkHealth is the state of a physical port's cable and signal.
type LinkHealth struct{}

// DriverFacts describes the RDMA drivers.
type DriverFacts struct{}
