package errand_test

import (
	"context"
	"fmt"
	"log"

	"github.com/errand/errand"
)

// The examples run in the tests, on the demo shop and with a scripted model: rehearse sets up both.
// In a program of your own, leave it out and set a provider's key.

func ExampleClient_Run() {
	shop, stop := rehearse(addKettle)
	defer stop()

	client, err := errand.New(errand.Options{Allow: []string{"127.0.0.1"}})
	if err != nil {
		log.Print(err)
		return
	}
	result, err := client.Run(context.Background(), errand.Task{Text: "Put a blue kettle in the basket", URL: shop})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(result.Status)
	for _, evidence := range result.Evidence {
		fmt.Println(evidence.Quote)
	}
	// Output:
	// done
	// Blue kettle was added to your basket.
}

func ExampleNewTool() {
	_, stop := rehearse(lookUpOrder)
	defer stop()

	type query struct {
		Number int `json:"number" jsonschema:"the order's number"`
	}
	orders := errand.NewTool("find_order", "Look up an order.", func(_ context.Context, q query) (string, error) {
		return fmt.Sprintf("Order %d left the warehouse on Monday.", q.Number), nil
	})
	client, err := errand.New(errand.Options{Tools: []errand.Tool{orders}})
	if err != nil {
		log.Print(err)
		return
	}
	result, err := client.Run(context.Background(), errand.Task{Text: "Where is order 1042?"})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(result.Status, result.Evidence[0].URL)
	// Output: done tool:find_order
}

func ExampleExtract() {
	shop, stop := rehearse(listProducts)
	defer stop()

	type product struct {
		Name  string  `json:"name"`
		Price float64 `json:"price"`
	}
	client, err := errand.New(errand.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	products, extraction, err := errand.Extract[[]product](context.Background(), client, shop, "what is for making tea")
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(extraction.Status, products)
	// Output: done [{Blue kettle 34.5} {Glass teapot 21}]
}

func ExampleEvent() {
	shop, stop := rehearse(addKettle)
	defer stop()

	client, err := errand.New(errand.Options{
		Allow: []string{"127.0.0.1"},
		OnEvent: func(event errand.Event) {
			switch event.Kind {
			case errand.EventCall:
				fmt.Println(event.Step, event.Call.Name)
			case errand.EventEnd:
				fmt.Println(event.Result.Status)
			default:
			}
		},
	})
	if err != nil {
		log.Print(err)
		return
	}
	if _, err := client.Run(context.Background(), errand.Task{Text: "Put a blue kettle in the basket", URL: shop}); err != nil {
		log.Print(err)
	}
	// Output:
	// 1 browser_click
	// 2 browser_click
	// 3 finish
	// done
}
