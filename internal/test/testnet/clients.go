package testnet

import (
	"fmt"
	"net"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"
)

// A V2Ray is a running v2ray client, with a SOCKS5 port and an HTTP port.
type V2Ray struct {
	*Daemon
	HTTP string // the address of its HTTP port
}

// StartV2Ray starts v2ray. outbound is the JSON of its one outbound: see Node and NodeTo.
func StartV2Ray(t testing.TB, outbound string) *V2Ray {
	t.Helper()
	socks, http := FreePort(t), FreePort(t)
	config := fmt.Sprintf(`{"log": {"loglevel": "none"}, "outbounds": [%s], "inbounds": [
		{"listen": "127.0.0.1", "port": %d, "protocol": "socks"},
		{"listen": "127.0.0.1", "port": %d, "protocol": "http"}]}`, outbound, socks, http)
	cmd := exec.Command(Program(t, "v2ray"), "-config", WriteFile(t, tempDir(t), "v2ray.json", config))
	v := &V2Ray{startDaemon(t, cmd, "SOCKS5", socks, nil), loopback(http)}
	v.WaitListening(v.HTTP)
	return v
}

// Node returns a v2ray outbound that hands connections to a Shadowsocks server at addr.
func Node(addr string) string {
	host, port, _ := net.SplitHostPort(addr)
	return fmt.Sprintf(`{"protocol": "shadowsocks", "settings": {"servers": [
		{"address": %q, "port": %s, "method": "aes-128-gcm", "password": "test"}]}}`, host, port)
}

// NodeTo returns a v2ray outbound that carries every connection to addr.
func NodeTo(addr string) string {
	return fmt.Sprintf(`{"protocol": "freedom", "settings": {"redirect": %q}}`, addr)
}

// StartPrivoxy starts Privoxy, which blocks the given host, and has one more line in its configuration.
func StartPrivoxy(t testing.TB, blocked, more string) *Daemon {
	t.Helper()
	port, dir := FreePort(t), tempDir(t)
	config := fmt.Sprintf("confdir /etc/privoxy\nlisten-address %s\nactionsfile %s\n",
		loopback(port), WriteFile(t, dir, "block.action", "{+block{Not at work.}}\n"+blocked+"\n"))
	cmd := exec.Command(Program(t, "privoxy"), "--no-daemon", WriteFile(t, dir, "config", config+more+"\n"))
	return startDaemon(t, cmd, "PROXY", port, nil)
}

// StartE2Guardian starts e2guardian, which filters nothing and resolves hosts.
func StartE2Guardian(t testing.TB, hosts ...string) *Daemon {
	t.Helper()
	program, port, dir := Program(t, "e2guardian"), FreePort(t), tempDir(t)
	me, err := user.Current()
	check(t, err)
	group, err := user.LookupGroupId(me.Gid)
	check(t, err)
	story := WriteFile(t, dir, "story", "function(pre-authcheck)\nif(true) return false\n"+
		"function(checkrequest)\nif(true) return setexception\nfunction(checkresponse)\nif(true) return false\n")
	WriteFile(t, dir, "filterf1.conf", fmt.Sprintf("storyboard = '%s'\nreportinglevel = 3\nmaxuploadsize = -1\n", story))
	config := fmt.Sprintf(e2guardianConf, port, me.Username, group.Name, story, filepath.Join(dir, "pid"), dir)
	cmd := exec.Command(program, "-N", "-c", WriteFile(t, dir, "filter.conf", config))
	return startDaemon(t, cmd, "PROXY", port, hosts)
}

const e2guardianConf = `filterip = 127.0.0.1
filterports = %d
daemonuser = '%s'
daemongroup = '%s'
preauthstoryboard = '%s'
pidfilename = '%s'
filecachedir = '%[6]s'
loglocation = '%[6]s/log'
languagedir = '/usr/share/e2guardian/languages'
language = 'ukenglish'
downloadmanager = '/etc/e2guardian/downloadmanagers/default.conf'
nodaemon = on
nologger = on
loglevel = 0
logfileformat = 1
httpworkers = 20
filtergroups = 1
weightedphrasemode = 0
phrasefiltermode = 2
usecustombannedimage = off
usecustombannedflash = off
proxytimeout = 5
connecttimeout = 5
proxyexchange = 61
pcontimeout = 55
maxcontentfiltersize = 2048
maxcontentramcachescansize = 2048
maxcontentfilecachescansize = 20000
initialtrickledelay = 20
trickledelay = 10
`
