// Package page_test drives the status page of the binary in real Chromium.
// With LAGWATCH_SCREENSHOTS set to a folder, it leaves a picture of each state there.
package page_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/lagwatch/lagwatch/internal/dev/testbed"
)

type browser struct {
	t   *testing.T
	ctx context.Context

	screenName string // such as dark-360

	mu         sync.Mutex
	requested  []string
	complaints []string // script errors, dialogs, and breaches of the content security policy
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(program), chromedp.WSURLReadTimeout(testbed.Patience), chromedp.Flag("no-sandbox", os.Geteuid() == 0)}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
		"disable-component-update", "disable-sync", "disable-dev-shm-usage", "hide-scrollbars",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, _ = chromedp.NewContext(ctx)
	b := &browser{t: t, ctx: ctx}
	if err := errors.Join(chromedp.Do(ctx), chromedp.Listen(ctx, b.note)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx)
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, complaint := range b.complaints {
			t.Error("Chromium reports:", complaint)
		}
	})
	b.screen(1200, "light")
	return b
}

func (b *browser) note(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requested = append(b.requested, e.Request.URL)
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, fmt.Sprint(e.ExceptionDetails.Text, e.ExceptionDetails.Exception))
	case *page.EventJavascriptDialogOpening:
		b.complaints = append(b.complaints, "a dialog: "+e.Message)
	case *log.EventEntryAdded:
		if e.Entry.Source == "security" {
			b.complaints = append(b.complaints, e.Entry.Text)
		}
	}
}

func run[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testbed.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

func (b *browser) screen(width int64, scheme string) {
	b.t.Helper()
	b.screenName = fmt.Sprint(scheme, "-", width)
	run(b, chromedp.EmulateViewport(width, 300, func(p *emulation.SetDeviceMetricsOverrideParams, _ *emulation.SetTouchEmulationEnabledParams) {
		p.Mobile = width < 600
	}))
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) open(url string) {
	b.t.Helper()
	run(b, chromedp.Navigate(url))
}

// follow runs a script that leads to another page, and waits for that page.
func (b *browser) follow(script string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testbed.Patience)
	defer cancel()
	if _, err := chromedp.RunResponse(ctx, chromedp.Evaluate[chromedp.Void](script)); err != nil {
		b.t.Fatal(err)
	}
}

// click follows the first link that matches the CSS selector.
func (b *browser) click(selector string) {
	b.t.Helper()
	b.follow(fmt.Sprintf("document.querySelector(%q).click()", selector))
}

// pick chooses from the first menu, which leads to another page.
func (b *browser) pick(text string) {
	b.t.Helper()
	b.follow(fmt.Sprintf(`{ const menu = document.querySelector("select"); [...menu.options].find(o => o.text === %q).selected = true;
		menu.dispatchEvent(new Event("change", {bubbles: true})) }`, text))
}

// await waits until the script gives the value. The script may fail meanwhile, as while a page loads.
func await[T any](b *browser, script string, want T) {
	b.t.Helper()
	testbed.Eventually(b.t, func() error {
		got, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
		if err == nil && !cmp.Equal(got, want) {
			err = fmt.Errorf("%s (-want +got):\n%s", script, cmp.Diff(want, got))
		}
		return err
	})
}

func eval[T any](b *browser, script string) T {
	b.t.Helper()
	return run(b, chromedp.Evaluate[T](script))
}

// awaitText waits, without reloading, until the page shows each text.
func (b *browser) awaitText(texts ...string) {
	b.t.Helper()
	testbed.Eventually(b.t, func() error {
		shown := eval[string](b, "document.body.innerText")
		for _, text := range texts {
			if !strings.Contains(shown, text) {
				return fmt.Errorf("the page lacks %q:\n%s", text, shown)
			}
		}
		return nil
	})
}

func (b *browser) wantNoText(texts ...string) {
	b.t.Helper()
	shown := eval[string](b, "document.body.innerText")
	for _, text := range texts {
		if strings.Contains(shown, text) {
			b.t.Errorf("the page has %q:\n%s", text, shown)
		}
	}
}

func (b *browser) screenshot(name string) {
	b.t.Helper()
	if dir := os.Getenv("LAGWATCH_SCREENSHOTS"); dir != "" {
		png := run(b, chromedp.FullScreenshot(100))
		if err := os.WriteFile(filepath.Join(dir, name+".png"), png, 0o644); err != nil {
			b.t.Fatal(err)
		}
	}
}
