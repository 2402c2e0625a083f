//go:build !unix

package nvidia

import "io/fs"

func groupOf(fs.FileInfo) uint32 { return 0 }
