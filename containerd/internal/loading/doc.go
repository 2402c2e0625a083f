// Package loading predicts what a release of containerd loads, and proposes where to
// write a change so that it is loaded.
//
// A [Prediction] takes the daemon's own steps, on trees whose nodes remember their lines:
//
//	launch   find the flags and the main file             launch.go
//	load     read that file and its imports               load.go, decode.go
//	merge    lay each file over the earlier ones          merge_files.go
//	convert  move the settings to the release's layout    convert.go
//	start    refuse what the daemon would refuse          startup*.go
//
// Say that config.toml sets sandbox_image in the CRI plugin's table, and an imported
// file declares a runtime in the same table. containerd 1.7 lets the later table replace
// the earlier one, so the prediction has the default image and records a displacement.
// The advice (advice*.go) turns that into a warning on the line of sandbox_image.
//
// An edit says which settings it wants in effect (intent.go, configure.go, fix.go).
// request.go turns those into changes, and propose.go offers the engine one place after
// another for them. Above, a new image would go to the imported file.
package loading
