package child

import "testing"

func TestBatchCommandLine(t *testing.T) {
	got := batchCommandLine(`C:\Program Files\nodejs\npx.cmd`, []string{"-y", "", `a&b`, `say \"hi"`, `%PATH%`, `C:\my dir\`})
	want := `cmd.exe /e:on /v:off /d /s /c ""C:\Program Files\nodejs\npx.cmd" -y "" "a&b" "say \\""hi""" "%%cd:~,%PATH%%cd:~,%" "C:\my dir\\""`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
