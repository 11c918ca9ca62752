package host

// GPUFacts is what decides, beyond the PCIe tree, whether GPUDirect works.
type GPUFacts struct{}
