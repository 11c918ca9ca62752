// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Gives emulated NICs the DCB and pause settings of a real one, so that the kernel's own dcbnl and ethtool
 * code answers for them. It only stores settings: nothing is ever paused. With signal=1 they also get FEC,
 * a reason for being down, and a transceiver.
 */
#include <linux/ethtool.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/rtnetlink.h>
#include <net/dcbnl.h>

#define MAX_PORTS 16

#define HALF_PAGE 128

static int peer_pfc = -1;
module_param(peer_pfc, int, 0644);
MODULE_PARM_DESC(peer_pfc, "the PFC mask that the switch advertises, or -1");

static bool has_signal;
module_param_named(signal, has_signal, bool, 0444);

static int down_state = -1, down_detail, corrected, uncorrected;
module_param(down_state, int, 0644);
module_param(down_detail, int, 0644);
module_param(corrected, int, 0644);
module_param(uncorrected, int, 0644);

static char eeprom[8 * HALF_PAGE * 2 + 2];
module_param_string(eeprom, eeprom, sizeof(eeprom), 0644);
MODULE_PARM_DESC(eeprom, "in hex, 128 bytes each: the lower half, pages 0 to 3, page 0x11, and both halves of address 0x51");

static struct lab_port {
	struct net_device *dev;
	const struct ethtool_ops *driver_ops;
	struct ethtool_ops ops;
	struct ethtool_pauseparam pause;
	struct ieee_pfc pfc;
	struct ieee_ets ets;
	struct dcbnl_buffer buffer;
	u32 fec;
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

static int get_buffer(struct net_device *dev, struct dcbnl_buffer *buffer)
{
	*buffer = port_of(dev)->buffer;
	return 0;
}

static int set_buffer(struct net_device *dev, struct dcbnl_buffer *buffer)
{
	port_of(dev)->buffer = *buffer;
	return 0;
}

static int get_peer_pfc(struct net_device *dev, struct ieee_pfc *pfc)
{
	pfc->pfc_cap = 8;
	pfc->pfc_en = peer_pfc;
	return peer_pfc < 0 ? -EOPNOTSUPP : 0;
}

static int get_fec(struct net_device *dev, struct ethtool_fecparam *fec)
{
	fec->fec = port_of(dev)->fec;
	fec->active_fec = fec->fec & ETHTOOL_FEC_AUTO ? ETHTOOL_FEC_OFF : BIT(__fls(fec->fec));
	return 0;
}

static int set_fec(struct net_device *dev, struct ethtool_fecparam *fec) { port_of(dev)->fec = fec->fec; return 0; }

static void get_fec_stats(struct net_device *dev, struct ethtool_fec_stats *stats)
{
	stats->corrected_blocks.total = corrected;
	stats->uncorrectable_blocks.total = uncorrected;
}

static int get_down_reason(struct net_device *dev, struct ethtool_link_ext_state_info *info)
{
	info->link_ext_state = down_state;
	info->__link_ext_substate = down_detail;
	return down_state < 0 ? -ENODATA : 0;
}

static int get_module_page(struct net_device *dev, const struct ethtool_module_eeprom *page, struct netlink_ext_ack *extack)
{
	size_t start = page->offset;

	if (page->i2c_address == 0x51)
		start += 6 * HALF_PAGE;
	else if (page->page == 0x11)
		start += 4 * HALF_PAGE;
	else if (page->page <= 3)
		start += page->page * HALF_PAGE;
	else
		return -EINVAL;
	if (strlen(eeprom) < 2 * (start + page->length) || hex2bin(page->data, eeprom + 2 * start, page->length))
		return -EIO;
	return page->length;
}

static const struct dcbnl_rtnl_ops dcb_ops = {
	.ieee_getpfc = get_pfc,
	.ieee_setpfc = set_pfc,
	.ieee_getets = get_ets,
	.ieee_setets = set_ets,
	.ieee_peer_getpfc = get_peer_pfc,
	.dcbnl_getbuffer = get_buffer,
	.dcbnl_setbuffer = set_buffer,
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
		if (has_signal) {
			port->ops.get_fecparam = get_fec;
			port->ops.set_fecparam = set_fec;
			port->ops.get_fec_stats = get_fec_stats;
			port->ops.get_link_ext_state = get_down_reason;
			port->ops.get_module_eeprom_by_page = get_module_page;
			port->fec = ETHTOOL_FEC_AUTO;
		}
		port->pfc.pfc_cap = 8;
		port->ets.ets_cap = 8;
		port->buffer.buffer_size[0] = 65536;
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
MODULE_DESCRIPTION("DCB, pause and signal settings for the rocedoc lab");
MODULE_LICENSE("Dual MIT/GPL");
