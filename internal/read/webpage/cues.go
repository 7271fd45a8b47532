package webpage

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// cue is a kind of wording that tends to mark a block, or the section under a heading.
type cue uint16

const (
	cueConsent cue = 1 << iota
	cueSignup
	cueShare
	cueElsewhere
	cueLegal
	cueCredit
	cueShop
	cueFeedback
	cueDate
	cueByline
	cueControl
	cueDetails
	cueAdvert
	cueContact
	cueCount = iota
)

// cuePhrases holds single words and pairs of words, by their hashes.
var cuePhrases = sync.OnceValue(func() map[uint64]cue {
	phrases := map[uint64]cue{}
	for c, list := range map[cue]string{
		cueConsent: "cookie,cookies,consent,javascript,your browser,privacy,datenschutz",
		cueSignup: "subscribe,newsletter,newsletters,sign up,sign in,log in,login,register,inbox,your email,unsubscribe,an account,subscription," +
			"email address,password,anmelden,abonnieren,donate",
		cueShare: "share,tweet,facebook,twitter,pinterest,linkedin,whatsapp,instagram,follow us,follow him,follow her,teilen,partager,compartir,compartilhe",
		cueElsewhere: "related,read more,read also,also read,see also,also like,more from,recommended,popular,trending,recently viewed,similar,read next," +
			"up next,latest,recent,click here,more stories,also bought,view all,see all,learn more,be interested,leia,lire aussi,lesen sie,previous,next",
		cueLegal:  "copyright,rights reserved,terms of,privacy policy,trademark,trademarks,affiliate,commission,disclaimer,disclosure,redistributed",
		cueCredit: "photo,getty,image,images,credit,pictured,shutterstock,reuters,photograph,foto,courtesy,screenshot",
		cueShop: "to cart,to bag,to basket,checkout,wishlist,shipping,in stock,of stock,sold out,quick view,buy now,shop now,regular price,sale price," +
			"unit price,returns,delivery,quantity,your cart",
		cueFeedback: "comment,comments,reply,replies,review,reviews,stars,helpful,verified,rating,likes,kommentare,comentarios,comentários",
		cueDate: "ago,january,february,march,april,june,july,august,september,october,november,december,jan,feb,mar,apr,jun,jul,aug,sep,oct,nov,dec," +
			"pm,updated,published,posted,min read",
		cueByline:  "written by,reporting by,editing by,the author,contributed,reporter,editor,writer,joined,posts,member,is a",
		cueControl: "skip to,menu,close,search,filter,filters,sort by,show more,load more,loading,toggle,back to,select,clear,apply,cancel,submit,expand,of contents,this page",
		cueDetails: "description,features,specifications,specs,details,overview,faq,faqs,asked questions,ingredients,materials,dimensions,how to,benefits",
		cueAdvert:  "advertisement,sponsored,advert,anzeige,publicidad,publicidade,publicité,continues below",
		cueContact: "contact us,call us,get started,in touch,a demo,free trial,a quote,contact",
	} {
		for phrase := range strings.SplitSeq(list, ",") {
			var key uint64
			eachWord(phrase, func(word uint64, _ bool) { key = chain(key, word) })
			phrases[key] |= c
		}
	}
	return phrases
})

// chain folds a value into a hash.
func chain(hash, value uint64) uint64 { return (hash<<7 ^ hash>>57 ^ value) * 1099511628211 }

func chainText(hash uint64, text string) uint64 {
	for i := range len(text) {
		if text[i] > '9' || text[i] < '0' { // "post-17" and "post-18" are one kind of thing
			hash = chain(hash, uint64(text[i]))
		}
	}
	return hash
}

// eachWord gives the hash of each word in lower case, and whether it has a capital. A Chinese or Japanese character is a word.
func eachWord(text string, visit func(hash uint64, capital bool)) {
	var hash uint64
	capital := false
	for _, r := range text {
		isPart := r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' || r >= utf8.RuneSelf && unicode.IsLetter(r)
		if isPart {
			lower := unicode.ToLower(r)
			capital = capital || lower != r
			hash = chain(hash, uint64(lower))
		}
		if hash != 0 && (!isPart || r >= 0x3040 && r <= 0x9fff) {
			visit(hash, capital)
			hash, capital = 0, false
		}
	}
	if hash != 0 {
		visit(hash, capital)
	}
}
