"""The collector for SNMP agents."""
