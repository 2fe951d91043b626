package web

import (
	"bytes"
	"html/template"
	"net/http"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tableast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/lagwatch/lagwatch/alerts"
	"github.com/lagwatch/lagwatch/docs"
	"github.com/lagwatch/lagwatch/internal/report"
)

type runbookView struct {
	frame
	Body                      template.HTML
	GroupName, BackToGroupURL string // of the page that the reader came from
}

var runbookHTML = sync.OnceValues(func() (template.HTML, error) {
	markdown := goldmark.New(
		// The content security policy forbids the style attribute that would otherwise align a cell.
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		goldmark.WithParserOptions(parser.WithAutoHeadingID(), parser.WithASTTransformers(util.Prioritized(cellLabels{}, 1000))))
	var html strings.Builder
	err := markdown.Convert([]byte(docs.Runbook), &html, parser.WithContext(parser.NewContext(parser.WithIDs(headingIDs{}))))
	return template.HTML(html.String()), err
})

func (s *server) serveRunbook(w http.ResponseWriter, r *http.Request) {
	body, err := runbookHTML()
	abortOn(err)
	v := runbookView{frame: s.newFrame(r, "Runbook"), Body: body}
	v.ListURL = listURL(r)
	if q := r.URL.Query(); q.Has("group") {
		v.group = groupParameters(q.Get("cluster"), q.Get("group"))
		v.GroupName, v.BackToGroupURL = report.Text(q.Get("group")), v.linkWithWayBack("group", v.group)
	}
	render(w, http.StatusOK, "runbook.html", v)
}

// help is a link to a section of the runbook, or to the page that an override names instead.
type help struct {
	URL, Section string
	External     bool
}

// RunbookURL links to the runbook, which then leads back to the reader's group and list.
func (f frame) RunbookURL() string { return f.linkWithWayBack("runbook", f.group) }

// CauseURL links to the section of a cause.
func (f frame) CauseURL(cause alerts.Cause) string {
	return f.RunbookURL() + "#" + anchor(string(cause))
}

// Help is nil for a reason that has no section.
func (f frame) Help(r report.Reason) *help {
	switch {
	case r.RunbookURL != "":
		return &help{r.RunbookURL, r.Alert, true}
	case r.Alert != "":
		return &help{f.RunbookURL() + "#" + anchor(r.Alert), r.Alert, false}
	default:
		return nil
	}
}

// anchor is the one that GitHub gives a heading, so a link works on both. goldmark's own would lose underscores.
func anchor(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-', r == '_', unicode.IsLetter(r), unicode.IsDigit(r):
			return unicode.ToLower(r)
		default:
			return -1
		}
	}, heading)
}

type headingIDs struct{}

func (headingIDs) Generate(heading []byte, _ ast.NodeKind) []byte {
	return []byte(anchor(string(heading)))
}

func (headingIDs) Put([]byte) {}

// cellLabels gives each cell its column's heading, for narrow screens, where a row becomes a block.
type cellLabels struct{}

func (cellLabels) Transform(document *ast.Document, reader text.Reader, _ parser.Context) {
	for block := document.FirstChild(); block != nil; block = block.NextSibling() {
		if block.Kind() != tableast.KindTable {
			continue
		}
		header := block.FirstChild()
		for row := header.NextSibling(); row != nil; row = row.NextSibling() {
			for cell, heading := row.FirstChild(), header.FirstChild(); cell != nil && heading != nil; cell, heading = cell.NextSibling(), heading.NextSibling() {
				if lines := heading.Lines(); lines.Len() > 0 {
					label := lines.At(0)
					cell.SetAttributeString("data-label", bytes.ReplaceAll(label.Value(reader.Source()), []byte("`"), nil))
				}
			}
		}
	}
}
