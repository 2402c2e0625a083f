package testnode

import "testing"

// Measure runs a benchmark's loop, and reports allocations and CPU time too.
func Measure(b *testing.B, work func()) {
	b.ReportAllocs()
	before := CPUTime()
	for b.Loop() {
		work()
	}
	b.ReportMetric((CPUTime()-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
}
