package containers_test

import (
	"fmt"
	"log"

	"github.com/goruntimeconfig/go-runtimeconfig/containers"
)

func ExampleUpdateRegistries() {
	doc, err := containers.Parse("registries.conf", []byte(`# Ours.
[[registry]]
location = "docker.io"
`))
	if err != nil {
		log.Fatal(err)
	}
	doc, err = containers.UpdateRegistries(doc, func(r *containers.Registries) error {
		hub := &r.Registries[0]
		hub.Mirrors = append(hub.Mirrors, containers.Mirror{Location: "mirror.example"})
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", doc.Bytes())
	// Output:
	// # Ours.
	// [[registry]]
	// location = "docker.io"
	//
	// [[registry.mirror]]
	// location = "mirror.example"
}

func ExampleDecodeStorage() {
	doc, err := containers.Parse("storage.conf", []byte("[storage]\ndriver = 'overlay'\ngraphroot = '/data/containers'\n"))
	if err != nil {
		log.Fatal(err)
	}
	storage, err := containers.DecodeStorage(doc)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(storage.Store.Driver, storage.Store.GraphRoot)
	// Output: overlay /data/containers
}
