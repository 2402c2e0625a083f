// Package toolkit compares our CDI specs with those of the NVIDIA Container
// Toolkit, on a stand-in driver. Its tests need Linux, root and gcc.
package toolkit
