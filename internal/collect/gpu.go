package collect

func (c *collector) gpuFacts(*batch) {}
