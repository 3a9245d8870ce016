package batch

import "testing"

// The ids are those that the first release gave. Saved pages and shards rest on them.
func TestIDsOfVersion1(t *testing.T) {
	for _, tt := range []struct{ url, id, path string }{
		{"http://a.test/?q='a b'", "http://a.test/?q='a%20b'", ""},
		{"http://a.test/50%off%20now?at=5%#9%", "http://a.test/50%25off%20now?at=5%#9%25", ""},
		{"http://a.test/a|b^(c)#`", "http://a.test/a%7Cb%5E%28c%29#%60", ""},
		{"http://a.test/中%e6%96%87", "http://a.test/%E4%B8%AD%E6%96%87", ""},
		{"HTTP://li:pw@例子.test:80/a/../b?", "http://xn--fsqu00a.test/b?", ""},
		{"a.test", "https://a.test/", ""},
		// The release fetched another page for these, which must not pass for them.
		{"http://a.test/a%2Fb c", "http://a.test/a/b%20c", "/a%2Fb%20c"},
		{`http://a.test/a\b`, "http://a.test/a%5Cb", "/a/b"},
		// It refused these.
		{"https:///a.test/a", "https://a.test/a", ""},
		{"http:a.test/a", "http://a.test/a", ""},
	} {
		if e := newEntry(line{}, tt.url, nil); e.Err != nil || e.id != tt.id || e.path != tt.path {
			t.Errorf("%s has the id %s, the path %q and the error %v; want %s and %q", tt.url, e.id, e.path, e.Err, tt.id, tt.path)
		}
	}
}
