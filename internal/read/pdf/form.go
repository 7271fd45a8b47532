package pdf

import (
	"math"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"

	"github.com/errand/errand/internal/read/document"
)

const maxAnnotations = 2000 // on one page

// openForm lets the fields of a form be asked for their values. It gives the function that ends that.
func (f *file) openForm() (closeForm func()) {
	kind, err := f.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: f.ref})
	if err != nil || kind.FormType == enums.FPDF_FORMTYPE_NONE {
		return func() {}
	}
	// The library insists on the callbacks of a viewer. Nothing is shown or run here.
	opened, err := f.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{Document: f.ref, FormFillInfo: structs.FPDF_FORMFILLINFO{
		FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
		FFI_SetCursor:          func(enums.FXCT) {},
		FFI_SetTimer:           func(int, func(int)) int { return 0 },
		FFI_KillTimer:          func(int) {},
		FFI_GetLocalTime:       func() structs.FPDF_SYSTEMTIME { return structs.FPDF_SYSTEMTIME{} },
		FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
		FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return enums.FPDF_PAGE_ROTATION_NONE },
		FFI_ExecuteNamedAction: func(string) {},
	}})
	if err != nil {
		return func() {}
	}
	f.form = &opened.FormHandle
	return func() {
		_, _ = f.FPDFDOC_ExitFormFillEnvironment(&requests.FPDFDOC_ExitFormFillEnvironment{FormHandle: *f.form})
	}
}

// addFields puts what was entered in a form, or typed onto the page, among the words where it stands.
func (r *pageReader) addFields(words []word) []word {
	count, err := r.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: r.page})
	if err != nil {
		return words
	}
	for i := range min(count.Count, maxAnnotations) {
		opened, err := r.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: r.page, Index: i})
		if err != nil {
			continue
		}
		if text := document.Squeeze(document.Printable(r.entered(opened.Annotation))); text != "" {
			if area, err := r.FPDFAnnot_GetRect(&requests.FPDFAnnot_GetRect{Annotation: opened.Annotation}); err == nil {
				words = insertField(words, word{box: r.upright(area.Rect), text: text, size: 10})
			}
		}
		_, _ = r.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: opened.Annotation})
	}
	return words
}

// entered gives the value that an annotation shows, if it is a field or free text.
func (r *pageReader) entered(annotation references.FPDF_ANNOTATION) string {
	kind, err := r.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: annotation})
	if err != nil || kind.Subtype != enums.FPDF_ANNOT_SUBTYPE_FREETEXT && kind.Subtype != enums.FPDF_ANNOT_SUBTYPE_WIDGET {
		return ""
	}
	flags, err := r.FPDFAnnot_GetFlags(&requests.FPDFAnnot_GetFlags{Annotation: annotation})
	if err != nil || flags.Flags&enums.FPDF_ANNOT_FLAG_HIDDEN != 0 {
		return ""
	}
	if kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_FREETEXT {
		if contents, err := r.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: annotation, Key: "Contents"}); err == nil {
			return contents.Value
		}
	}
	if r.form == nil {
		return ""
	}
	field, err := r.FPDFAnnot_GetFormFieldType(&requests.FPDFAnnot_GetFormFieldType{FormHandle: *r.form, Annotation: annotation})
	if err != nil {
		return ""
	}
	switch field.FormFieldType {
	case enums.FPDF_FORMFIELD_TYPE_CHECKBOX, enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON:
		// The appearance state is what a viewer draws.
		if state, err := r.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: annotation, Key: "AS"}); err == nil {
			return document.Checkbox(state.Value != "" && state.Value != "Off")
		}
	case enums.FPDF_FORMFIELD_TYPE_COMBOBOX, enums.FPDF_FORMFIELD_TYPE_LISTBOX:
		if chosen := r.chosenOptions(annotation); chosen != "" {
			return chosen
		}
		fallthrough
	case enums.FPDF_FORMFIELD_TYPE_TEXTFIELD:
		if value, err := r.FPDFAnnot_GetFormFieldValue(&requests.FPDFAnnot_GetFormFieldValue{FormHandle: *r.form, Annotation: annotation}); err == nil {
			return value.FormFieldValue
		}
	}
	return ""
}

// chosenOptions gives their labels, since a field's value may be only a code.
func (r *pageReader) chosenOptions(annotation references.FPDF_ANNOTATION) string {
	count, err := r.FPDFAnnot_GetOptionCount(&requests.FPDFAnnot_GetOptionCount{FormHandle: *r.form, Annotation: annotation})
	if err != nil {
		return ""
	}
	var labels []string
	for i := range min(count.OptionCount, maxAnnotations) {
		state, err := r.FPDFAnnot_IsOptionSelected(&requests.FPDFAnnot_IsOptionSelected{FormHandle: *r.form, Annotation: annotation, Index: i})
		if err != nil || !state.IsOptionSelected {
			continue
		}
		if label, err := r.FPDFAnnot_GetOptionLabel(&requests.FPDFAnnot_GetOptionLabel{FormHandle: *r.form, Annotation: annotation, Index: i}); err == nil {
			labels = append(labels, label.OptionLabel)
		}
	}
	return strings.Join(labels, ", ")
}

// insertField puts a field next to the nearest word on its line or, if it has the line to itself, after the nearest line above.
func insertField(words []word, field word) []word {
	beside, above := -1, -1
	for i, w := range words {
		if sameLine(w.box, field.box) {
			if beside < 0 || w.overlapX(field.box) > words[beside].overlapX(field.box) {
				beside = i
			}
		} else if w.top < field.top && (above < 0 || w.bottom > words[above].bottom-1) {
			above = i
		}
	}
	at := above + 1
	switch {
	case beside >= 0:
		label := words[beside]
		field.top, field.bottom, field.size = label.top, label.bottom, label.size
		at = beside
		if label.left < field.left {
			at++
		}
	case above >= 0:
		field.size = math.Min(field.size, words[above].size)
		field.bottom = field.top + words[above].height()
	}
	// A field's box reaches to the next label, and its text doesn't.
	field.right = min(field.right, field.left+field.size*max(2, float64(len([]rune(field.text)))/2))
	return slices.Insert(words, at, field)
}
