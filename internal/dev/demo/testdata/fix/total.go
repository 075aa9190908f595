// Package checkout works out what an order costs.
package checkout

// Total returns a price in cents with a tax in percent. Half a cent rounds up.
func Total(cents, taxPercent int) int {
	return (cents*(100+taxPercent) + 50) / 100
}
