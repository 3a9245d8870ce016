// Squidhelper is an NTLM helper for Squid. It lets in any user who proves the password that its argument gives in hex.
package main

import (
	"bufio"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"log"
	"os"
	"strings"

	"pacfetch/internal/test/testnet/ntlm"
)

func main() {
	password, err := hex.DecodeString(os.Args[len(os.Args)-1])
	if err != nil {
		log.Fatal(err)
	}
	var challenge []byte
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		_, text, _ := strings.Cut(lines.Text(), " ")
		message, _ := base64.StdEncoding.DecodeString(text) // Verify refuses what is left of a bad one
		if ntlm.Type(message) == 1 {
			challenge = ntlm.Challenge()
			fmt.Println("TT", base64.StdEncoding.EncodeToString(challenge))
		} else if login, err := ntlm.Verify(challenge, message, string(password)); err != nil {
			fmt.Println("NA", err)
		} else {
			fmt.Println("AF", login.User)
		}
	}
}
