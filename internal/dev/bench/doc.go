// Package bench measures the built binary, each figure beside its baseline in the
// same run. It has only benchmarks; docs/performance.md has the command, the
// method and the results.
package bench
