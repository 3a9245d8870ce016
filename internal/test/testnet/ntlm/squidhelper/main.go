// Squidhelper is an NTLM helper for Squid. It lets in any user who proves the password in the
// file that its argument names, and adds a byte to that file's ".failures" for each who does not.
package main

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"log"
	"os"
	"strings"

	"pacfetch/internal/test/testnet/ntlm"
)

func main() {
	file := os.Args[len(os.Args)-1]
	var challenge []byte
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		_, text, _ := strings.Cut(lines.Text(), " ")
		message, _ := base64.StdEncoding.DecodeString(text) // Verify refuses what is left of a bad one
		password, err := os.ReadFile(file)
		if err != nil {
			log.Fatal(err)
		}
		if ntlm.Type(message) == 1 {
			challenge = ntlm.Challenge()
			fmt.Println("TT", base64.StdEncoding.EncodeToString(challenge))
		} else if login, err := ntlm.Verify(challenge, message, string(password)); err != nil {
			if failures, err := os.OpenFile(file+".failures", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644); err == nil {
				fmt.Fprint(failures, "x")
				failures.Close()
			}
			fmt.Println("NA", err)
		} else {
			fmt.Println("AF", login.User)
		}
	}
}
