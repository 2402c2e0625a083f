// Package pulls holds predicted endpoints and pod networks to what real daemons do.
package pulls
