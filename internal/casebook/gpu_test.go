package casebook

var gpuIncidents []incident
