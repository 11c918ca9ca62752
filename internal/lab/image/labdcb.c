// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Gives emulated NICs the DCB and pause settings of a real one, so that the kernel's own dcbnl and ethtool
 * code answers for them. It only stores settings: nothing is ever paused.
 */
#include <linux/ethtool.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/rtnetlink.h>
#include <net/dcbnl.h>

#define MAX_PORTS 16

static struct lab_port {
	struct net_device *dev;
	const struct ethtool_ops *driver_ops;
	struct ethtool_ops ops;
	struct ethtool_pauseparam pause;
	struct ieee_pfc pfc;
	struct ieee_ets ets;
	u8 dcbx;
} ports[MAX_PORTS];

static struct lab_port *port_of(struct net_device *dev)
{
	return container_of(dev->ethtool_ops, struct lab_port, ops);
}

static int get_pfc(struct net_device *dev, struct ieee_pfc *pfc) { *pfc = port_of(dev)->pfc; return 0; }
static int set_pfc(struct net_device *dev, struct ieee_pfc *pfc) { port_of(dev)->pfc = *pfc; return 0; }
static int get_ets(struct net_device *dev, struct ieee_ets *ets) { *ets = port_of(dev)->ets; return 0; }
static int set_ets(struct net_device *dev, struct ieee_ets *ets) { port_of(dev)->ets = *ets; return 0; }
static u8 get_dcbx(struct net_device *dev) { return port_of(dev)->dcbx; }
static u8 set_dcbx(struct net_device *dev, u8 mode) { port_of(dev)->dcbx = mode; return 0; }

static void get_pause(struct net_device *dev, struct ethtool_pauseparam *pause)
{
	pause->rx_pause = port_of(dev)->pause.rx_pause;
	pause->tx_pause = port_of(dev)->pause.tx_pause;
}

static int set_pause(struct net_device *dev, struct ethtool_pauseparam *pause)
{
	port_of(dev)->pause = *pause;
	return 0;
}

static const struct dcbnl_rtnl_ops dcb_ops = {
	.ieee_getpfc = get_pfc,
	.ieee_setpfc = set_pfc,
	.ieee_getets = get_ets,
	.ieee_setets = set_ets,
	.getdcbx = get_dcbx,
	.setdcbx = set_dcbx,
};

static int __init labdcb_init(void)
{
	struct net_device *dev;
	struct lab_port *port = ports;

	rtnl_lock();
	for_each_netdev(&init_net, dev) {
		if (!dev->dev.parent || port == ports + MAX_PORTS)
			continue;
		port->dev = dev;
		port->driver_ops = dev->ethtool_ops;
		port->ops = *dev->ethtool_ops;
		port->ops.get_pauseparam = get_pause;
		port->ops.set_pauseparam = set_pause;
		port->pfc.pfc_cap = 8;
		port->ets.ets_cap = 8;
		port->dcbx = DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_IEEE;
		dev->ethtool_ops = &port->ops;
		dev->dcbnl_ops = &dcb_ops;
		port++;
	}
	rtnl_unlock();
	return 0;
}

static void __exit labdcb_exit(void)
{
	struct lab_port *port;

	rtnl_lock();
	for (port = ports; port < ports + MAX_PORTS && port->dev; port++) {
		port->dev->ethtool_ops = port->driver_ops;
		port->dev->dcbnl_ops = NULL;
	}
	rtnl_unlock();
}

module_init(labdcb_init);
module_exit(labdcb_exit);
MODULE_DESCRIPTION("DCB and pause settings for the rocedoc lab");
MODULE_LICENSE("Dual MIT/GPL");
