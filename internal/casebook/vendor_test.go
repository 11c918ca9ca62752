package casebook

var vendorIncidents []incident
