// Usage: client URL...   Prints a line for each URL: the status and the body, or "failed".
package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

func get(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, body), err
}

func main() {
	for _, url := range os.Args[1:] {
		line, err := get(url)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			line = "failed"
		}
		fmt.Println(strings.TrimSpace(line))
	}
}
