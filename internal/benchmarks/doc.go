// Package benchmarks measures the library beside NVIDIA's toolkit and the bare
// parsers. It is a module of its own, so that importers never inherit the toolkit.
// docs/performance.md has the method and the figures.
package benchmarks
