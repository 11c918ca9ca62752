package collect

import "rocedoc/host"

func (c *collector) linkHealth(*batch, *host.Netdev) {}

func (c *collector) driverFacts(*batch) {}
